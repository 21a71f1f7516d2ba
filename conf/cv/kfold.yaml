# Ten folds, stratified for classification
defaults: [/schema/cv@_here_, _self_]
name: kfold
