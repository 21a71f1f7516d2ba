# Quinlan's 14 days: play or not?
source: weather
