target_sources(teff PRIVATE cache.c compiler.c process.c)
