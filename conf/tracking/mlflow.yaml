# Log to tracking.uri, else MLFLOW_TRACKING_URI, else outputs/mlflow.db
enabled: true
