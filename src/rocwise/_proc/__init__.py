"""The functions of R's pROC and epiR, with their numbers, their defaults and their results."""
