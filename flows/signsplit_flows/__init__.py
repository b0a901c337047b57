"""The Prefect flow, its Dask cluster and the command line."""
