# Time rpart or C5.0 on train.csv, score it on test.csv, and print the result as JSON.
# Usage: Rscript learners.R rpart|c50 PRUNE REPEATS
arguments <- commandArgs(trailingOnly = TRUE)
read <- function(path) read.csv(path, na.strings = "")
train <- read("train.csv")
rows <- seq_len(nrow(train))
both <- type.convert(rbind(train, read("test.csv")), as.is = FALSE)
train <- both[rows, ]
test <- both[-rows, ]
since <- function(start) as.numeric(Sys.time() - start, units = "secs")

# Competitors and surrogates are off and the size limits are rpart's own, all of which favours it.
fit_rpart <- function() {
  start <- Sys.time()
  folds <- if (arguments[2] == "ccp") 10 else 0
  model <- rpart::rpart(y ~ ., train, cp = 0, xval = folds, maxcompete = 0, maxsurrogate = 0)
  if (folds) model <- rpart::prune(model, model$cptable[which.min(model$cptable[, "xerror"]), "CP"])
  list(seconds = since(start), model = model, leaves = sum(model$frame$var == "<leaf>"))
}

# C5.0 reports its own time only to a tenth of a second. Timing the call into its C code gives that
# figure with more digits, and leaves out the R wrapper, which takes longer than the fit.
fit_c50 <- function() {
  seconds <- NA
  timed <- function(...) {
    inputs <- list(...)
    start <- Sys.time()
    on.exit(seconds <<- since(start))
    do.call(base::.C, inputs)
  }
  fit <- C50:::C5.0.default
  environment(fit) <- list2env(list(.C = timed), parent = asNamespace("C50"))
  model <- fit(train[names(train) != "y"], train$y)
  list(seconds = seconds, model = model, leaves = model$size)
}

fit <- if (arguments[1] == "rpart") fit_rpart else fit_c50
last <- fit()
seconds <- replicate(as.integer(arguments[3]), fit()$seconds)
score <- mean(predict(last$model, test, type = "class") == test$y)
cat(sprintf('{"seconds": [%s], "leaves": %d, "score": %f}\n', toString(seconds), as.integer(last$leaves), score))
