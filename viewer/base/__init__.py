"""What every package needs: arrays, errors, files, threads, progress and the Numba set-up."""
