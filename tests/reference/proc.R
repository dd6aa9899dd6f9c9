# pROC's curves, areas, intervals, tests and coordinates. Options carry rocwise's names.

suppressMessages({
  library(pROC)
  library(gmp)
})
source("common.R")
source("samples.R")

write_cases("samples", SAMPLES, character())

curve <- function(sample, score = "a", ...) list(sample = sample, score = score, ...)

build <- function(curve) {
  data <- DATA[[curve$sample]]
  scores <- data[[curve$score]]
  options <- curve[intersect(names(curve), c("direction", "levels"))]
  inputs <- if (identical(curve$form, "classes")) {
    list(controls = scores[data$labels %in% 0], cases = scores[data$labels %in% 1])
  } else if (identical(curve$form, "formula")) {
    list(labels ~ scores, data.frame(labels = data$labels, scores = scores))
  } else {
    list(data$labels, scores)
  }
  do.call(roc, c(inputs, options))
}

# pROC reads the kind of area from the curve, where rocwise takes it as an option.
with_area <- function(built, options, ...) {
  built$auc <- auc(
    built, partial.auc = options$partial_auc %or% FALSE,
    partial.auc.focus = options$focus %or% "specificity",
    partial.auc.correct = options$correct %or% FALSE, ...
  )
  built
}

# Positions of at most 60 points of a curve, with all of those near its ends.
some_points <- function(count) {
  if (count <= 60) return(seq_len(count))
  sort(unique(c(1:8, round(seq(1, count, length.out = 44)), count - 0:7)))
}

# roc ---------------------------------------------------------------------------------------------

roc_case <- function(curve) {
  seen <- observe(build(curve))
  built <- seen$value
  labels <- DATA[[curve$sample]]$labels
  at <- some_points(length(built$thresholds))
  levels <- if (is.factor(labels)) built$levels else as.vector(built$levels, typeof(labels))
  named_case(list(curve = curve), warnings = seen$warnings, expected = list(
    points = length(built$thresholds), at = at - 1, thresholds = built$thresholds[at],
    sensitivities = built$sensitivities[at], specificities = built$specificities[at],
    auc = as.numeric(built$auc), direction = built$direction, levels = levels,
    n_controls = length(built$controls), first_controls = I(head(built$controls, 8)),
    n_cases = length(built$cases), first_cases = I(head(built$cases, 8))
  ))
}

EXTREME <- c(
  "adjacent", "adjacent_reversed", "smallest_subnormals", "subnormal", "huge", "largest",
  "both_extremes", "signed_zeros"
)

write_cases("roc", packages = "pROC", c(
  each(names(SAMPLES), function(name) roc_case(curve(name))),
  each(c(EXTREME, "small", "equal_medians", "ties", "constant"), function(name) {
    each(c("<", ">"), function(direction) roc_case(curve(name, "b", direction = direction)))
  }),
  each(c("small", "reversed", "gaps", "one_case", "equal_medians", "largest"), function(name) {
    each(c("formula", "classes"), function(form) roc_case(curve(name, form = form)))
  }),
  roc_case(curve("small", form = "classes", direction = ">")),
  roc_case(curve("small", levels = c(1, 0))),
  roc_case(curve("booleans", levels = c(TRUE, FALSE), direction = "<")),
  roc_case(curve("text", levels = c("pos", "neg"), form = "formula")),
  roc_case(curve("categories", form = "formula")),
  roc_case(curve("three_levels", form = "formula")),
  roc_case(curve("three_levels", levels = c("c", "a")))
))

# auc ---------------------------------------------------------------------------------------------

auc_case <- function(curve, ...) {
  options <- list(...)
  seen <- observe(with_area(quietly(build(curve)), options))
  named_case(
    list(curve = curve, options = options),
    warnings = seen$warnings, expected = as.numeric(seen$value$auc)
  )
}

partial_cases <- function(curve, ranges) {
  each(ranges, function(range) each(c("specificity", "sensitivity"), function(focus) {
    each(c(FALSE, TRUE), function(correct) {
      auc_case(curve, partial_auc = range, focus = focus, correct = correct)
    })
  }))
}

write_cases("auc", packages = "pROC", c(
  each(c("small", "reversed", "ties", "class_above_65536"), function(name) auc_case(curve(name))),
  # Limits that are on points, between points, within one segment, and in either order.
  each(c("paired", "ties", "lower_is_positive"), function(name) {
    partial_cases(curve(name), list(c(0.8, 1), c(0.85, 0.3), c(0.41, 0.42), c(0, 0.6), c(0, 1)))
  }),
  each(c("perfect", "equal_medians", "adjacent", "rare", "class_above_65536"), function(name) {
    partial_cases(curve(name), list(c(0.9, 1)))
  }),
  partial_cases(curve("small", direction = ">"), list(c(0.5, 0.9))),
  partial_cases(curve("constant"), list(c(0.25, 0.75)))
))

# ci.auc ------------------------------------------------------------------------------------------

delong_case <- function(curve, ...) {
  options <- list(...)
  built <- quietly(build(curve))
  seen <- observe(ci.auc(built, conf.level = options$conf_level %or% 0.95, method = "delong"))
  named_case(list(curve = curve, options = options), warnings = seen$warnings, expected = list(
    estimate = seen$value[2], conf_int = seen$value[-2], variance = quietly(var(built))
  ))
}

# pROC doesn't return its replicates, so they are drawn again here, from the same stream.
replicates <- function(built, options) {
  redraw <- function(count) sample.int(count, count, replace = TRUE)
  set.seed(options$seed)
  na.omit(replicate(options$boot_n, {
    if (options$boot_stratified) {
      controls <- built$controls[redraw(length(built$controls))]
      cases <- built$cases[redraw(length(built$cases))]
    } else {
      drawn <- redraw(length(built$response))
      is_case <- built$response[drawn] == built$levels[2]
      controls <- built$predictor[drawn][!is_case]
      cases <- built$predictor[drawn][is_case]
    }
    if (!length(controls) || !length(cases)) NA else {
      again <- roc(controls = controls, cases = cases, direction = built$direction)
      as.numeric(with_area(again, options, allow.invalid.partial.auc.correct = TRUE)$auc)
    }
  }))
}

bootstrap <- function(seed, boot_n, stratified, ...) {
  list(method = "bootstrap", seed = seed, boot_n = boot_n, boot_stratified = stratified, ...)
}

bootstrap_case <- function(curve, options, proc_stops = FALSE) {
  built <- quietly(build(curve))
  level <- options$conf_level %or% 0.95
  areas <- replicates(built, options)
  limits <- quantile(areas, c((1 - level) / 2, 0.5, 1 - (1 - level) / 2), names = FALSE)
  set.seed(options$seed)
  seen <- try(silent = TRUE, observe(ci.auc(
    with_area(built, options), conf.level = level, method = "bootstrap",
    boot.n = options$boot_n, boot.stratified = options$boot_stratified
  )))
  stopifnot(inherits(seen, "try-error") == proc_stops)
  if (proc_stops) {
    seen <- list(value = limits, warnings = I("NA value(s) produced during bootstrap were ignored."))
  }
  stopifnot(abs(seen$value - limits) < 1e-15)
  named_case(list(curve = curve, options = options), warnings = seen$warnings, expected = list(
    estimate = as.numeric(quietly(with_area(built, options))$auc), conf_int = seen$value[-2],
    median = seen$value[2], variance = stats::var(as.numeric(areas))
  ))
}

both_ways <- function(make) each(c(TRUE, FALSE), make)
AREAS <- list(
  list(partial_auc = c(0.8, 1)),
  list(partial_auc = c(0.35, 0.9), correct = TRUE),
  list(partial_auc = c(0.75, 1), focus = "sensitivity"),
  list(partial_auc = c(0.1, 0.55), focus = "sensitivity", correct = TRUE)
)
PERFECT_PART <- list(partial_auc = c(0.5, 0.6), focus = "sensitivity", correct = TRUE)

write_cases("ci_auc", packages = "pROC", c(
  each(setdiff(names(SAMPLES), c("one_case", "one_control")), function(name) {
    delong_case(curve(name))
  }),
  each(c(0.5, 0.9, 0.999), function(level) delong_case(curve("ties", "b"), conf_level = level)),
  delong_case(curve("small", direction = ">")),
  delong_case(curve("perfect", direction = ">")),
  both_ways(function(stratified) c(
    each(setdiff(ORDINARY, c("small", "paired")), function(name) {
      bootstrap_case(curve(name), bootstrap(1, 150, stratified))
    }),
    each(LARGE, function(name) bootstrap_case(curve(name), bootstrap(2, 9, stratified))),
    each(c(0, -7, 2147483647), function(seed) {
      bootstrap_case(curve("ties", "b"), bootstrap(seed, 65, stratified, conf_level = 0.8))
    }),
    each(AREAS, function(area) each(c("ties", "lower_is_positive"), function(name) {
      bootstrap_case(curve(name), c(bootstrap(3, 100, stratified), area))
    })),
    bootstrap_case(curve("powers_of_two"), bootstrap(42, 2000, stratified)),
    bootstrap_case(curve("gaps", form = "classes"), bootstrap(4, 100, stratified)),
    bootstrap_case(curve("three_levels"), bootstrap(4, 20, stratified)),
    bootstrap_case(curve("two_cases"), bootstrap(1, 100, stratified))
  )),
  each(c("small", "paired", "perfect", "constant", "two_each", EXTREME), function(name) {
    bootstrap_case(curve(name), bootstrap(5, 100, TRUE))
  }),
  bootstrap_case(curve("small"), bootstrap(6, 2, TRUE)),
  bootstrap_case(curve("small", direction = ">"), c(bootstrap(6, 50, TRUE), AREAS[[2]])),
  bootstrap_case(curve("perfect"), c(bootstrap(6, 50, TRUE), AREAS[[1]])),
  bootstrap_case(curve("perfect"), c(bootstrap(6, 50, TRUE), AREAS[[2]])),
  # The warning is about the whole curve, whatever the area.
  bootstrap_case(curve("perfect"), c(bootstrap(6, 50, TRUE), PERFECT_PART)),
  bootstrap_case(curve("perfect_in_part", "b"), c(bootstrap(6, 50, TRUE), PERFECT_PART)),
  # pROC stops at a replicate without controls. rocwise drops it, like one without cases.
  bootstrap_case(curve("two_controls"), bootstrap(1, 100, FALSE), proc_stops = TRUE)
))

# roc.test ----------------------------------------------------------------------------------------

test_case <- function(first, second, options = list(), raw = FALSE) {
  arguments <- list(
    method = options$method %or% "delong", paired = options$paired,
    alternative = sub("-", ".", options$alternative %or% "two-sided"),
    conf.level = options$conf_level %or% 0.95, boot.n = options$boot_n %or% 2000,
    boot.stratified = options$boot_stratified %or% TRUE
  )
  data <- DATA[[first$sample]]
  inputs <- if (raw) {
    c(alist(data$labels, data$a, data$b), first[-(1:2)])
  } else {
    lapply(list(first, second), function(curve) with_area(quietly(build(curve)), options))
  }
  call <- as.call(c(quote(roc.test), inputs, arguments))
  set.seed(options$seed)
  seen <- observe(eval(call))
  test <- seen$value
  named_case(
    list(first = first, second = second, options = options, form = if (raw) "raw" else "curves"),
    warnings = seen$warnings,
    expected = list(
      estimate = as.numeric(test$estimate), statistic = test$statistic, p_value = test$p.value,
      df = if ("df" %in% names(test$parameter)) test$parameter[["df"]],
      conf_int = test$conf.int, paired = grepl("correlated", test$method)
    )
  )
}

pair_case <- function(name, options = list(), raw = FALSE, ...) {
  test_case(curve(name, "a", ...), curve(name, "b", ...), options, raw)
}

GAPS <- c("gaps", "matching_gaps", "gaps_turn_direction")
UNPAIRED <- list(
  c("small", "paired"), c("powers_of_two", "past_powers_of_two"), c("ties", "lower_is_positive"),
  c("gaps", "rare"), c("thousands", "chance")
)

write_cases("roc_test", packages = "pROC", c(
  each(
    c(union(ORDINARY, GAPS), LARGE, EXTREME, "perfect", "one_perfect", "opposed", "constant",
      "two_each", "three_levels", "categories"),
    pair_case
  ),
  each(c(GAPS, "small", "opposed", "three_levels", "perfect", "text"), function(name) {
    pair_case(name, raw = TRUE)
  }),
  pair_case("small", raw = TRUE, direction = ">"),
  pair_case("three_levels", raw = TRUE, levels = c("c", "a")),
  pair_case("small", list(paired = FALSE), raw = TRUE),
  pair_case("small", form = "classes"),
  pair_case("gaps", list(paired = TRUE, conf_level = 0.9)),
  each(c("small", "gaps", "opposed", "one_perfect"), function(name) {
    pair_case(name, list(paired = FALSE))
  }),
  each(c("two-sided", "less", "greater"), function(alternative) {
    options <- list(alternative = alternative)
    c(
      each(c("paired", "ties", "thousands", "perfect"), function(name) {
        pair_case(name, c(options, conf_level = 0.99))
      }),
      test_case(curve("small"), curve("small"), options),
      each(UNPAIRED, function(names) test_case(curve(names[1]), curve(names[2], "b"), options)),
      pair_case("ties", c(bootstrap(7, 100, TRUE), options))
    )
  }),
  # Only the kept labels match. pROC pairs them if the same positions were missing too.
  test_case(curve("small"), curve("missing_case_first", "b")),
  test_case(curve("missing_control_first"), curve("missing_case_first", "b")),
  test_case(curve("small"), curve("third_level_first", "b")),
  test_case(curve("small"), curve("third_level_first", "b"), bootstrap(8, 30, FALSE)),
  pair_case("matching_gaps", form = "classes"),
  # The same rows, but the levels or the form keep pROC from pairing them.
  test_case(curve("small"), curve("small", "b", levels = c(1, 0), direction = "<")),
  test_case(curve("small"), curve("text", "b")),
  test_case(curve("small"), curve("small", "b", form = "classes")),
  test_case(curve("class_above_32768"), curve("class_above_65536")),
  both_ways(function(stratified) c(
    each(c(union(ORDINARY, GAPS), "opposed", "two_cases", "two_controls"), function(name) {
      pair_case(name, bootstrap(1, 150, stratified))
    }),
    each(c("class_above_32768", "class_above_65536"), function(name) {
      pair_case(name, bootstrap(2, 9, stratified))
    }),
    each(c(UNPAIRED[1:4], list(c("two_cases", "two_controls"))), function(names) {
      test_case(curve(names[1]), curve(names[2], "b"), bootstrap(3, 100, stratified))
    }),
    each(AREAS, function(area) c(
      pair_case("powers_of_two", c(bootstrap(4, 100, stratified), area)),
      test_case(curve("ties"), curve("lower_is_positive"), c(bootstrap(4, 70, stratified), area))
    )),
    pair_case("gaps", c(bootstrap(5, 100, stratified), AREAS[[1]])),
    pair_case("gaps", bootstrap(5, 100, stratified), raw = TRUE),
    pair_case("gaps", bootstrap(5, 100, stratified, paired = FALSE)),
    pair_case("ties", bootstrap(5, 100, stratified), form = "classes"),
    pair_case("three_levels", bootstrap(5, 50, stratified)),
    pair_case("powers_of_two", bootstrap(42, 2000, stratified))
  )),
  pair_case("perfect", bootstrap(6, 50, TRUE)),
  # Both areas are 1 in every replicate, so rounding must not make a difference of them.
  pair_case("perfect_in_part", c(bootstrap(313, 8, TRUE), PERFECT_PART)),
  test_case(curve("small"), curve("small"), bootstrap(6, 50, TRUE))
))

# coords ------------------------------------------------------------------------------------------

# pROC rebuilds counts from rounded proportions, and compares rounded criteria. These columns come
# from integer counts and rational arithmetic instead, rounded once.
exact_columns <- function(tp, tn, m, n, weight) {
  fn <- m - tp
  fp <- n - tn
  list(
    sensitivity = tp / m, specificity = tn / n, accuracy = (tp + tn) / (m + n),
    tn = tn, tp = tp, fn = fn, fp = fp, npv = tn / (tn + fn), ppv = tp / (tp + fp), fpr = fp / n,
    lr_pos = (tp * n) / (m * fp), lr_neg = (fn * n) / (m * tn),
    youden = as.bigq(tp, m) + weight * as.bigq(tn, n),
    closest_topleft = as.bigq(fn, m)^2 + weight * as.bigq(fp, n)^2
  )
}

to_double <- function(x) if (is.bigq(x)) Rmpfr::asNumeric(Rmpfr::.bigq2mpfr(x, 200)) else x

coords_case <- function(curve, x, ...) {
  options <- list(...)
  built <- quietly(build(curve))
  m <- length(built$cases)
  n <- length(built$controls)
  weights <- options$best_weights %or% c(1, 0.5)
  method <- options$best_method %or% "youden"
  ask <- function(x) {
    coords(built, x, ret = "all", best.method = sub("-", ".", method), best.weights = weights)
  }
  proc <- ask(if (is.numeric(x)) x else "all")
  exact <- exact_columns(
    round(proc$tp), round(proc$tn), m, n,
    (1 - as.bigq(weights[2])) / (as.bigq(weights[1]) * as.bigq(weights[2]))
  )
  kept <- seq_len(nrow(proc))
  if (identical(x, "best")) {
    criterion <- if (method == "youden") exact$youden else -exact$closest_topleft
    kept <- which(criterion == max(criterion))
  }
  at <- if (identical(x, "all") && length(kept) > 16) some_points(length(kept))[c(TRUE, FALSE)]
  shown <- kept[at %or% seq_along(kept)]
  columns <- lapply(exact, function(column) I(to_double(column[shown])))
  for (name in names(columns)) {
    theirs <- proc[[sub("closest_", "closest.", name)]][shown]
    stopifnot(all.equal(theirs, as.numeric(columns[[name]]), tolerance = 1e-10))
  }
  named_case(
    list(curve = curve, x = if (is.numeric(x)) I(x) else x, options = options),
    rows = length(kept), proc_rows = nrow(ask(x)), at = I((at %or% seq_along(kept)) - 1),
    expected = c(list(threshold = I(proc$threshold[shown])), columns)
  )
}

write_cases("coords", packages = c("pROC", "gmp", "Rmpfr"), c(
  each(
    c("small", "reversed", "adjacent", "smallest_subnormals", "largest", "constant", "one_case",
      "ties", "sixty_four_rows", "ten_thousand_controls", "class_above_65536"),
    function(name) coords_case(curve(name), "all")
  ),
  coords_case(curve("paired"), "all", best_weights = c(3, 0.1)),
  each(c("youden", "closest-topleft"), function(method) c(
    each(
      c(ORDINARY, "three_best", "lost_tie", "constant", "perfect", "equal_medians", "adjacent",
        "reversed", "ten_thousand_controls", "class_above_65536"),
      function(name) coords_case(curve(name), "best", best_method = method)
    ),
    each(list(c(2, 0.25), c(1, 0.2), c(0.5, 0.5), c(10, 0.9)), function(weights) {
      each(c("three_best", "lost_tie", "lower_is_positive"), function(name) {
        coords_case(curve(name), "best", best_method = method, best_weights = weights)
      })
    })
  )),
  each(c("<", ">"), function(direction) c(
    coords_case(curve("small", direction = direction), c(6, 3, 3.2, 3, Inf, -Inf, -2, 9, 100)),
    coords_case(curve("small", direction = direction), 4.5, best_weights = c(2, 0.3)),
    coords_case(curve("adjacent", direction = direction), 1 + c(4, 5, 8) * 2^-52)
  )),
  coords_case(curve("class_above_65536"), c(0.05, 5000, 9999.9))
))

write_cases("interpolated", packages = "pROC", each(
  c("paired", "ties", "powers_of_two", "chance", "constant", "two_cases", "thousands"),
  function(name) each(c("specificity", "sensitivity"), function(given) {
    built <- quietly(build(curve(name, "b", direction = "<")))
    inner <- setdiff(built[[sub("y$", "ies", given)]], c(0, 1))
    on_a_point <- inner[ceiling(length(inner) / 2)]
    each(unique(c(0.01, 0.25, 0.8, 0.9, 1, on_a_point)), function(x) {
      point <- coords(built, x, input = given, ret = c("sensitivity", "specificity"))
      named_case(
        list(sample = name, options = setNames(list(x), given), given = given),
        expected = as.list(point)
      )
    })
  })
))
