# Write the run's folder only
enabled: false
