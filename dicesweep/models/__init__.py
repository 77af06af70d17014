"""The mathematics of each task. It knows no Dask, Arrow or pandas."""
