# Which folder may use which.
teff_add_script_test(layers layers.py)
