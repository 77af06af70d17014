import pandas as pd

from dicesweep.analysis.summaries import profile_summary


def profile_results(store, study, settings, failures):
    return {
        "estimates": pd.concat([profile_summary(store, m, study, failures.get(m, {})) for m in store.record["models"]])
    }
