ufo_layer(predict base trace PkgConfig::Z3 m)
