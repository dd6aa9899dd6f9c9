# Areas of two models on one test set, by pROC, PRROC and precrec. Higher always means positive.

source("common.R")
source("samples.R")

areas_case <- function(name) {
  data <- na.omit(as.data.frame(DATA[[name]]))
  models <- data[c("a", "b")]
  positive <- data$labels == 1
  curves <- lapply(models, function(scores) pROC::roc(data$labels, scores, direction = "<"))
  covariance <- pROC::cov(curves$a, curves$b, method = "delong")
  named_case(list(sample = name), expected = list(
    roc_auc = sapply(curves, function(curve) as.numeric(curve$auc)),
    cov = c(pROC::var(curves$a), covariance, covariance, pROC::var(curves$b)),
    prroc = sapply(models, function(scores) {
      PRROC::pr.curve(scores[positive], scores[!positive])$auc.integral
    }),
    precrec = sapply(models, function(scores) {
      areas <- precrec::auc(precrec::evalmod(scores = scores, labels = data$labels))
      areas$aucs[areas$curvetypes == "PRC"]
    })
  ))
}

write_cases("areas", packages = c("pROC", "PRROC", "precrec"), quietly(each(
  c(ORDINARY, LARGE, "reversed", "opposed", "constant", "binary", "perfect", "two_each",
    "two_cases", "lost_tie", "adjacent", "smallest_subnormals", "largest", "signed_zeros"),
  areas_case
)))
