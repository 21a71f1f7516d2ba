"""From the command line and conf/ to a job's settings. The only code that knows Hydra's insides."""
