"""Reading and mining on Dask distributed, with the same kernels. Dask schedules, shuffles, spills and retries."""
