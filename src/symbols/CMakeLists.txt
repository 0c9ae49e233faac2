ufo_layer(symbols trace PkgConfig::LIBDW stdc++)
