# Five animals: is it a fish?
source: fish
categorical: [no surfacing, flippers]
