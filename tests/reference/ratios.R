# Koopman's limits for a ratio of proportions, by PropCIs; and a weighted PPV's, by survey.

source("common.R")
suppressMessages(library(survey))

ratio <- function(counts) {
  named_case(list(kind = "koopman", tp = counts[1], positives = counts[2], fp = counts[3],
                  negatives = counts[4], conf_level = counts[5]),
    limits = as.numeric(do.call(PropCIs::riskscoreci, as.list(counts))$conf.int)
  )
}

# 600 of 1,000 flagged rows are positive. The 400 others weigh 50 each.
rows <- data.frame(
  y = rep(c(1, 0, 1, 0), c(600, 400, 20, 380)), flagged = rep(1:0, c(1000, 400)),
  w = rep(c(1, 50), c(1000, 400))
)
flagged <- subset(svydesign(~1, weights = ~w, data = rows), flagged == 1)
ppv <- list(ppv = list(limits = as.numeric(confint(svyciprop(~y, flagged, method = "beta")))))

write_cases("ratios", packages = c("PropCIs", "survey"), c(
  each(list(c(5, 5, 400, 500, 0.95), c(26, 41, 14, 72, 0.95), c(0, 30, 60, 70, 0.95),
            c(12, 30, 0, 70, 0.95), c(20, 25, 40, 40, 0.9), c(8, 8, 9, 9, 0.95),
            c(1, 200, 3, 5000, 0.99), c(900, 1000, 2000, 90000, 0.8)), ratio),
  ppv
))
