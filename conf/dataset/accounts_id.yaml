# The accounts with an ID column, which fools information gain but not gain ratio.
source: accounts_id
categorical: [ID]
keep: [ID]
