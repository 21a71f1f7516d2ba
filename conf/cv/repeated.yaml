# Ten folds, drawn five times
defaults: [/schema/cv@_here_, _self_]
name: kfold
repeats: 5
