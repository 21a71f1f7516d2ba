# The accounts with two cells blank, for C4.5's fractional rows.
source: accounts_missing
