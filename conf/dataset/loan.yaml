# Fifteen loan applications: grant or not? From Li Hang, Statistical Learning Methods, chapter 5.
source: loan
