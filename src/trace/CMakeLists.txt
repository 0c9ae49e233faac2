ufo_layer(trace base PkgConfig::ZSTD)
