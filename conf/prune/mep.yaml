# Minimum-error
defaults: [/schema/mep@_here_, _self_]
name: mep
