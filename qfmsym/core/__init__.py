"""What every part uses: errors, limits, long numbers, files, threads and the worker process."""
