"""The conditions under which a dataset's own programs are run."""

PROGRAM_VARIABLES = {
    "HYDRA_FULL_ERROR": "1",
    "HF_HUB_OFFLINE": "1",
    "MPLBACKEND": "Agg",
    "OMP_NUM_THREADS": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
