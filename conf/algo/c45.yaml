# Quinlan's C4.5 release 8, as Weka's J48
defaults: [/schema/c45@_here_, _self_]
name: c45
