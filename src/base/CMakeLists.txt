ufo_layer(base PkgConfig::GLIB)
