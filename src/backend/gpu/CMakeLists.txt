if(TEFF_GPU_ENABLED)
  target_sources(teff PRIVATE
    backend.c call.c chain.c code.c contest.c copies.c faults.c graph.c mailbox.c plans.c replay.c
    signaller.c stream.c tiled.c tiles.c window.c workspace.c cuda/driver.c cuda/graphs.c cuda/timers.c
    ../overlap/arguments.c ../overlap/costs.c ../overlap/group.c ../overlap/partition.c ../overlap/pieces.c
    ../overlap/regions.c ../overlap/steps.c)
else()
  target_sources(teff PRIVATE absent.c)
endif()
