# Ten social accounts, with Chinese column names: is the account real?
source: accounts
