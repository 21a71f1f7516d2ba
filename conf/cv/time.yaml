# Train on the past, test on what follows, by cv.column or file order
defaults: [/schema/column@_here_, _self_]
name: time
folds: 5
