ufo_layer(prove launch symbols predict report)
