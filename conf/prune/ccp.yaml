# Cost-complexity; alpha is cross-validated unless given
defaults: [/schema/ccp@_here_, _self_]
name: ccp
