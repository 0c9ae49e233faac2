ufo_layer(launch trace)
