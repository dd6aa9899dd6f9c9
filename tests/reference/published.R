# The published methods of `interval="published"`. The first three cases hold the rows.
# The resamples come from rocwise, so `python`, or the one that $PYTHON names, must import it.

source("common.R")
suppressMessages({library(pROC); library(survey)})

# The class sizes share no factor, and no scores tie, so no resample has two best cut-offs.
set.seed(31)
y <- sample(rep(1:0, c(61, 98)))
n <- length(y)
user <- sample(36, n, replace = TRUE)
signs <- 1.5 * y - 1.2 + rnorm(n, 0, 0.9) + rnorm(36, 0, 0.6)[user]
risk <- function(shift, noise) round(plogis(shift + signs + rnorm(n, 0, noise)), 6)
rows <- data.frame(
  y, a = risk(0, 0.4), b = risk(0.4, 1.1), c = risk(-0.2, 0.8), w = round(runif(n, 0.5, 4), 1),
  site = sample(2, n, replace = TRUE, prob = c(0.7, 0.3)), user
)
# Some users have one class, and each cluster of `pure` has. `dealt` is dealt out in the order of
# the scores: its clusters hold both classes, and are more alike than chance would make them.
rows$pure <- 2 * (user %/% 2) + y
rows$dealt <- order(order(y, rows$a)) %% 12
classes <- function(cluster) tapply(y, rows[[cluster]], function(labels) length(unique(labels)))
stopifnot(
  !anyDuplicated(rows$a), !anyDuplicated(rows$b),
  setequal(classes("user"), 1:2), classes("pure") == 1, classes("dealt") == 2
)

# Wald's limits pass the ends of their ranges here. Four positives are found by `a` alone.
small <- data.frame(
  y = rep(1:0, c(10, 12)),
  a = c(97, 95, 95, 92, 90, 88, 85, 80, 75, 10, 85, 20, 15, 12, 10, 8, 8, 6, 5, 4, 3, 2) / 100,
  b = c(90, 80, 70, 60, 50, 25, 20, 20, 15, 10, 12, 65, 45, 35, 25, 20, 15, 10, 8, 5, 5, 2) / 100
)

# Four readers rate 70 cases in each of three arms. Only the arm `x` has case effects of its own.
readings <- local({
  y <- rep(1:0, c(30, 40))
  signs <- rnorm(70)
  arm <- function(name, skill, own) {
    ratings <- replicate(4, round(2 * (rnorm(1, skill, 0.3) * y + signs + own + rnorm(70))))
    ratings <- ratings - min(ratings)
    setNames(data.frame(ratings), paste0(name, 1:4))
  }
  cbind(y, arm("x", 2.2, rnorm(70)), arm("u", 1.2, 0), arm("v", 1.6, 0))
})

SAMPLES <- list(rows = rows, small = small, readings = readings)
MODELS <- c(a = "a", b = "b")
THRESHOLD <- 0.3
TIGHT <- glm.control(epsilon = 1e-15, maxit = 100)

same <- function(x, y, tolerance = 1e-12) {
  isTRUE(all.equal(as.numeric(x), as.numeric(y), tolerance = tolerance))
}
curve_of <- function(data, model) roc(data$y, data[[model]], levels = 0:1, direction = "<")
clipped <- function(limits, range) pmin(pmax(limits, range[1]), range[2])

# A row of rocwise's tables.
answer <- function(interval, value, limits, ...) {
  list(interval = interval, value = as.numeric(value), limits = as.numeric(limits), ...)
}

# Student's limits and test, which are the normal's by default.
student <- function(interval, value, variance, level, df = Inf, tested = FALSE) {
  error <- sqrt(as.numeric(variance))
  answer(interval, value, value + c(-1, 1) * qt((1 + level) / 2, df) * error,
    std_error = error, p_value = if (tested) 2 * pt(-abs(as.numeric(value)) / error, df),
    df = if (tested && is.finite(df)) df
  )
}

# The ROC AUC --------------------------------------------------------------------------------------

delong <- function(sample, level) {
  curves <- lapply(MODELS, curve_of, data = SAMPLES[[sample]])
  test <- roc.test(curves$a, curves$b, method = "delong", conf.level = level)
  named_case(list(kind = "delong", sample = sample, conf_level = level),
    estimates = list(roc_auc = lapply(curves, function(curve) {
      answer("DeLong", auc(curve), ci.auc(curve, level, method = "delong")[c(1, 3)])
    })),
    differences = list(
      roc_auc = answer("DeLong", -diff(test$estimate), test$conf.int, p_value = test$p.value)
    )
  )
}

delong_covariance <- function(curves) {
  each <- seq_along(curves)
  outer(each, each, Vectorize(function(i, j) {
    if (i == j) var(curves[[i]], method = "delong")
    else cov(curves[[i]], curves[[j]], method = "delong")
  }))
}

groups <- function() {
  named_case(list(kind = "groups"), p_values = lapply(MODELS, function(model) {
    curves <- lapply(split(rows, rows$site), curve_of, model)
    roc.test(curves[[1]], curves[[2]], method = "delong", paired = FALSE)$p.value
  }))
}

models_equal <- function() {
  curves <- lapply(c("a", "b", "c"), curve_of, data = rows)
  contrast <- cbind(1, -diag(2))
  gaps <- contrast %*% sapply(curves, auc)
  statistic <- drop(t(gaps) %*% solve(contrast %*% delong_covariance(curves) %*% t(contrast), gaps))
  named_case(list(kind = "models_equal"),
    statistic = statistic, df = 2, p_value = pchisq(statistic, 2, lower.tail = FALSE)
  )
}

# Obuchowski (1997), in the paper's notation.
obuchowski_covariance <- function(cluster) {
  cluster <- factor(cluster)
  m_i <- table(cluster[y == 1]); n_i <- table(cluster[y == 0])
  M <- sum(m_i); N <- sum(n_i); I10 <- sum(m_i > 0); I01 <- sum(n_i > 0); I <- nlevels(cluster)
  psi <- lapply(rows[MODELS], function(x) (sign(outer(x[y == 1], x[y == 0], "-")) + 1) / 2)
  centred <- function(components, class, sizes) sapply(psi, function(pairs) {
    tapply(components(pairs), cluster[y == class], sum, default = 0) - sizes * mean(pairs)
  })
  V10 <- centred(rowMeans, 1, m_i); V01 <- centred(colMeans, 0, n_i)
  S10 <- I10 / ((I10 - 1) * M) * crossprod(V10)
  S01 <- I01 / ((I01 - 1) * N) * crossprod(V01)
  S11 <- I / (I - 1) * crossprod(V10, V01)
  S10 / M + S01 / N + (S11 + t(S11)) / (M * N)
}
stopifnot(same(
  obuchowski_covariance(seq_len(n)), delong_covariance(lapply(MODELS, curve_of, data = rows))
))

obuchowski <- function(cluster, level) {
  areas <- sapply(MODELS, function(model) auc(curve_of(rows, model)))
  V <- obuchowski_covariance(rows[[cluster]])
  named_case(list(kind = "obuchowski", sample = "rows", cluster = cluster, conf_level = level),
    estimates = list(roc_auc = lapply(MODELS, function(model) {
      student("Obuchowski", areas[[model]], V[model, model], level)
    })),
    differences = list(roc_auc = student(
      "Obuchowski", -diff(areas), V[1, 1] + V[2, 2] - 2 * V[1, 2], level, tested = TRUE
    ))
  )
}

# Obuchowski and Rockette (1995), with Hillis's (2007) degrees of freedom. A model's mean uses only
# its own readings. `truncated` says whether Cov2 - Cov3 is negative, and so counts as 0.
rockette <- function(arms, level, truncated) {
  r <- 4
  cells <- expand.grid(reader = factor(seq_len(r)), arm = factor(arms))
  curves <- lapply(paste0(cells$arm, cells$reader), curve_of, data = readings)
  cells$area <- sapply(curves, auc)
  V <- delong_covariance(curves)
  mean_covariance <- function(i, j) {
    mean(V[outer(cells$arm == i, cells$arm == j) & outer(cells$reader, cells$reader, "!=")])
  }
  mean_square <- function(formula, data) tail(summary(aov(formula, data))[[1]][["Mean Sq"]], 1)
  hillis <- function(value, square, covariance, times, ...) {
    denominator <- square + r * max(covariance, 0)
    df <- denominator^2 / (square^2 / (r - 1))
    student("Obuchowski-Rockette", value, times * denominator / r, level, df, ...)
  }
  means <- tapply(cells$area, cells$arm, mean)[arms]
  cov2 <- sapply(arms, function(arm) mean_covariance(arm, arm))
  gap <- mean(cov2) - mean_covariance(arms[1], arms[2])
  difference <- hillis(-diff(means), mean_square(area ~ arm + reader, cells), gap, 2, tested = TRUE)
  by_t <- t.test(cells$area[1:r], cells$area[-(1:r)], paired = TRUE, conf.level = level)
  stopifnot(truncated == (gap < 0), truncated == same(difference$limits, by_t$conf.int))
  named_case(list(kind = "runs", arms = arms, conf_level = level),
    estimates = list(roc_auc = lapply(setNames(nm = arms), function(arm) {
      hillis(means[[arm]], mean_square(area ~ 1, cells[cells$arm == arm, ]), cov2[[arm]], 1)
    })),
    differences = list(roc_auc = difference)
  )
}

# Measures at a threshold, and of probabilities ----------------------------------------------------

# Each measure, from the means of the rows' terms.
MEASURES <- expression(
  sensitivity = tp / (tp + fn), specificity = tn / (tn + fp), ppv = tp / (tp + fp),
  npv = tn / (tn + fn), accuracy = tp + tn,
  lr_pos = tp / (tp + fn) * (fp + tn) / fp, lr_neg = fn / (tp + fn) * (fp + tn) / tn,
  youden_j = tp / (tp + fn) + tn / (tn + fp) - 1,
  balanced_accuracy = (tp / (tp + fn) + tn / (tn + fp)) / 2, f1 = 2 * tp / (2 * tp + fp + fn),
  mcc = (tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
  net_benefit = tp - fp * 0.3 / 0.7, brier = 1 * square, log_loss = 1 * loss,
  oe_ratio = (tp + fn) / risk
)
RANGES <- list(
  youden_j = c(-1, 1), balanced_accuracy = 0:1, f1 = 0:1, mcc = c(-1, 1), brier = 0:1,
  log_loss = c(0, Inf)
)
# The rows of a proportion's denominator. Its numerator is those of them that are called rightly.
DENOMINATORS <- expression(
  sensitivity = tp + fn, specificity = tn + fp, ppv = tp + fp, npv = tn + fn,
  accuracy = tp + fp + fn + tn
)

terms_of <- function(data, model) {
  y <- data$y; risk <- data[[model]]; called <- risk >= THRESHOLD
  data.frame(
    tp = y * called, fp = (1 - y) * called, fn = y * !called, tn = (1 - y) * !called,
    square = (y - risk)^2, loss = -dbinom(y, 1, risk, log = TRUE), risk
  )
}

koopman <- function(terms, measure, level) with(as.list(colSums(terms)), {
  found <- if (measure == "lr_pos") c(tp, fp) else c(fn, tn)
  as.numeric(PropCIs::riskscoreci(found[1], tp + fn, found[2], fp + tn, level)$conf.int)
})

# The script checks what `svyciprop` does: the effective size is not capped at the rows, and shrinks
# by the ratio of two t quantiles, on the denominator's rows less 1 and on its clusters less 1.
korn_graubard <- function(design, right, counted, level) {
  part <- subset(update(design, right = right, counted = counted), counted)
  found <- svyciprop(~right, part, method = "beta", level = level)
  p <- as.numeric(found); tail <- (1 - level) / 2
  clusters <- length(unique(design$variables$unit[counted]))
  size <- p * (1 - p) / drop(vcov(found)) * (qt(tail, sum(counted) - 1) / qt(tail, clusters - 1))^2
  stopifnot(same(
    confint(found), qbeta(c(tail, 1 - tail), size * p + 0:1, size * (1 - p) + 1:0)
  ))
  answer("Korn-Graubard", p, confint(found), size_over_rows = as.numeric(size) / sum(counted))
}

tango <- function(right, counted, level) {
  only_a <- sum(counted & right$a & !right$b); only_b <- sum(counted & right$b & !right$a)
  answer("Tango", (only_a - only_b) / sum(counted),
    PropCIs::scoreci.mp(only_b, only_a, sum(counted), level)$conf.int,
    p_value = mcnemar.test(matrix(c(1, only_a, only_b, 1), 2), correct = FALSE)$p.value,
    only_a = only_a, only_b = only_b, p_exact = binom.test(only_a, only_a + only_b)$p.value
  )
}

# A fit's variance uses the weights of its last step but one, so it is started again from its end.
settled <- function(fit) fit(coef(fit(NULL)))

# Both models' calibration in one fit, on two copies of the rows, which gives their covariance too.
calibration <- function(data, formula) {
  stacked <- do.call(rbind, lapply(MODELS, function(model) {
    cbind(data, model, x = qlogis(data[[model]]))
  }))
  design <- svydesign(~unit, weights = ~w, data = stacked)
  settled(function(start) {
    do.call(svyglm, list(formula, design, family = quasibinomial(), start = start, control = TIGHT))
  })
}

measures <- function(sample, level, weights = NULL, cluster = NULL) {
  data <- SAMPLES[[sample]]
  plain <- is.null(weights) && is.null(cluster)
  data$w <- if (is.null(weights)) 1 else data[[weights]]
  data$unit <- if (is.null(cluster)) seq_len(nrow(data)) else data[[cluster]]
  terms <- lapply(MODELS, terms_of, data = data)
  right <- lapply(terms, function(cells) cells$tp + cells$tn)
  columns <- do.call(cbind, terms)
  design <- svydesign(~unit, weights = ~w, data = cbind(data, columns))
  means <- svymean(reformulate(names(columns)), design)
  of <- function(measure, model) {
    own <- lapply(setNames(nm = names(terms$a)), function(term) as.name(paste0(model, ".", term)))
    do.call(substitute, list(MEASURES[[measure]], own))
  }
  counted <- function(measure, model) eval(DENOMINATORS[[measure]], terms[[model]]) == 1
  wald <- function(found, range = c(-Inf, Inf), ...) {
    row <- student("wald", as.numeric(coef(found)), vcov(found), level, ...)
    stopifnot(same(row$limits, confint(found, level = level, df = Inf)))
    modifyList(row, list(limits = clipped(row$limits, range)))
  }

  estimate <- function(model, measure) {
    found <- svycontrast(means, of(measure, model))
    if (measure %in% names(DENOMINATORS)) {
      among <- counted(measure, model)
      if (!plain) return(korn_graubard(design, right[[model]], among, level))
      test <- binom.test(sum(right[[model]][among]), sum(among), conf.level = level)
      answer("exact", test$estimate, test$conf.int)
    } else if (plain && startsWith(measure, "lr_")) {
      answer("Koopman", coef(found), koopman(terms[[model]], measure, level))
    } else if (measure %in% c("lr_pos", "lr_neg", "oe_ratio")) {
      logged <- svycontrast(means, call("log", of(measure, model)))
      answer("log", coef(found), exp(wald(logged)$limits))
    } else {
      wald(found, RANGES[[measure]] %or% c(-Inf, Inf))
    }
  }
  difference <- function(measure) {
    if (plain && measure %in% c("sensitivity", "specificity", "accuracy")) {
      return(tango(right, counted(measure, "a"), level))
    }
    wald(svycontrast(means, call("-", of(measure, "a"), of(measure, "b"))), tested = TRUE)
  }

  fits <- list(
    calibration_intercept = calibration(data, y ~ 0 + model + offset(x)),
    calibration_slope = calibration(data, y ~ 0 + model + model:x)
  )
  contrast <- function(fit, last, ...) {
    wald(svycontrast(fit, c(rep(0, length(coef(fit)) - 2), last)), ...)
  }
  named <- setNames(nm = names(MEASURES))
  estimates <- c(
    lapply(named, function(measure) lapply(MODELS, estimate, measure)),
    lapply(fits, function(fit) list(a = contrast(fit, 1:0), b = contrast(fit, 0:1)))
  )
  if (is.null(weights)) {
    fit <- settled(function(start) {
      glm(y ~ qlogis(a), binomial, data, start = start, control = TIGHT)
    })
    V <- sandwich::vcovCL(fit, data$unit, type = "HC0", cadjust = TRUE)
    stopifnot(same(estimates$calibration_slope$a$std_error, sqrt(V[2, 2])))
  }
  if (identical(cluster, "dealt")) stopifnot(estimates$sensitivity$a$size_over_rows > 1.5)
  inputs <- list(kind = "measures", sample = sample, weights = weights, cluster = cluster)
  named_case(c(inputs, conf_level = level),
    estimates = estimates,
    differences = c(lapply(named, difference), lapply(fits, contrast, c(1, -1), tested = TRUE))
  )
}

# The odds after a test are the odds before it, times its likelihood ratio.
at_prevalence <- function(prevalence, level) {
  carried <- function(measure, turn) lapply(MODELS, function(model) {
    terms <- terms_of(rows, model)
    ratios <- c(eval(MEASURES[[measure]], as.list(colSums(terms))), koopman(terms, measure, level))
    values <- plogis(turn * (qlogis(prevalence) + log(ratios)))
    answer("Koopman", values[1], sort(values[-1]))
  })
  named_case(list(kind = "prevalence", prevalence = prevalence, conf_level = level),
    estimates = list(ppv = carried("lr_pos", 1), npv = carried("lr_neg", -1))
  )
}

# The percentile bootstrap -------------------------------------------------------------------------

PARTIAL <- c(0.8, 1)
BEST <- c("sensitivity", "specificity", "ppv", "npv")

# rocwise's replicates of the areas, and the rows of each resample, as a metric is given them.
from_rocwise <- function(boot_n, seed) {
  file <- tempfile(fileext = ".csv")
  write.csv(cbind(rows, row = seq_len(n)), file, row.names = FALSE)
  program <- "
import json, sys, polars as pl, rocwise as rw
options = dict(data=pl.read_csv(sys.argv[1]), boot_n=int(sys.argv[2]), seed=int(sys.argv[3]))
areas = ['pr_auc', 'average_precision', 'partial_auc']
boot = rw.auc_boot('y', ['a', 'b'], metrics=areas, partial_auc=(0.8, 1), **options).replicates
areas = {m: {k: list(boot.filter(metric=m, model=k)['estimate']) for k in 'ab'} for m in areas}
drawn = []
def note(labels, scores, row):
    drawn.append(row.tolist())
    return scores.mean()
noted = rw.metric(note, columns={'row': 'row'})
rw.compare('y', 'a', metrics=noted, boot_stratified=True, **options)
drawn = [rows for rows in drawn if len(set(rows)) < len(rows)][:options['boot_n']]
print(json.dumps({'areas': areas, 'drawn': drawn}))"
  arguments <- c("-", file, boot_n, seed)
  jsonlite::fromJSON(system2(Sys.getenv("PYTHON", "python"), arguments, TRUE, input = program))
}

percentile <- function(values, level, tested = FALSE) {
  fewer <- min(sum(values <= 0), sum(values >= 0))
  list(
    interval = "percentile", limits = quantile(values, c(1 - level, 1 + level) / 2, type = 7),
    p_value = if (tested) min(1, 2 * (1 + fewer) / (length(values) + 1))
  )
}

same_resamples <- function(boot_n, seed) {
  given <- from_rocwise(boot_n, seed)
  curves <- lapply(MODELS, function(model) {
    apply(given$drawn, 1, function(drawn) curve_of(rows[drawn, ], model), simplify = FALSE)
  })
  on_each <- function(measure) lapply(curves, sapply, measure)
  partial <- on_each(function(curve) auc(curve, partial.auc = PARTIAL))
  stopifnot(same(unlist(partial), unlist(given$areas$partial_auc)))
  replicates <- c(given$areas, list(
    sensitivity = on_each(function(curve) {
      coords(curve, 0.9, "specificity", ret = "sensitivity")$sensitivity
    }),
    own_auc = on_each(auc)
  ))
  stopifnot(any(replicates$sensitivity$a == replicates$sensitivity$b))
  best <- do.call(rbind, lapply(curves$a, coords, "best", ret = c("threshold", BEST)))
  stopifnot(nrow(best) == boot_n)
  # pROC's threshold lies midway from the lowest score called positive to the resample's next lower
  # one, and rocwise's midway to the data's. They call the same rows of the resample positive.
  best$threshold <- mapply(function(curve, threshold) {
    lowest <- min(curve$predictor[curve$predictor > threshold])
    (lowest + max(rows$a[rows$a < lowest])) / 2
  }, curves$a, best$threshold)
  c(
    named_case(list(kind = "replicates"), boot_n = boot_n, seed = seed, areas = given$areas),
    each(c(0.95, 0.8), function(level) {
      named_case(list(kind = "percentile", sample = "rows", conf_level = level),
        estimates = lapply(replicates, lapply, percentile, level),
        differences = lapply(replicates, function(x) percentile(x$a - x$b, level, tested = TRUE)),
        best = lapply(best, function(values) percentile(values, level)$limits)
      )
    })
  )
}

# The share of one bootstrap's replicates that lie beyond another's 2.5% quantile has a binomial
# error from each. So pROC's limits, with tails four such errors smaller and larger, bracket ours.
own_resamples <- function(boot_n, rocwise_n) {
  slack <- 4 * sqrt(0.025 * 0.975 * (1 / boot_n + 1 / rocwise_n))
  curve <- curve_of(rows, "a")
  limits <- function(tail) {
    seeded <- function(find, ...) {
      set.seed(1)
      find(..., conf.level = 1 - 2 * tail, boot.n = boot_n, boot.stratified = TRUE)
    }
    ends <- function(found) as.numeric(found)[c(1, 3)]
    partial <- seeded(ci.auc, auc(curve, partial.auc = PARTIAL), method = "bootstrap")
    required <- seeded(ci.coords, curve, 0.9, "specificity", ret = "sensitivity")
    list(
      partial_auc = ends(partial), sensitivity = ends(required$sensitivity),
      best = lapply(seeded(ci.coords, curve, "best", ret = BEST)[BEST], ends)
    )
  }
  named_case(list(kind = "brackets"),
    boot_n = boot_n, rocwise_n = rocwise_n, slack = slack,
    outer = limits(0.025 - slack), inner = limits(0.025 + slack)
  )
}

write_cases("published", packages = c("pROC", "PropCIs", "sandwich", "survey"), c(
  lapply(SAMPLES, as.list),
  delong("rows", 0.95), delong("rows", 0.9), delong("small", 0.95), groups(), models_equal(),
  obuchowski("user", 0.95), obuchowski("user", 0.9), obuchowski("pure", 0.95),
  obuchowski("dealt", 0.95),
  rockette(c("x", "u"), 0.95, FALSE), rockette(c("x", "u"), 0.9, FALSE),
  rockette(c("u", "v"), 0.95, TRUE),
  measures("rows", 0.95), measures("rows", 0.9), measures("small", 0.95),
  measures("rows", 0.95, weights = "w"), measures("rows", 0.95, cluster = "user"),
  measures("rows", 0.95, "w", "user"), measures("rows", 0.9, "w", "user"),
  measures("rows", 0.95, cluster = "dealt"),
  at_prevalence(0.05, 0.95), at_prevalence(0.7, 0.9),
  same_resamples(200, 1), own_resamples(10000, 20000)
))
