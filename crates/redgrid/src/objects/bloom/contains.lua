-- Reply: for each element, 1 if it may be there, else 0.
return were_set('BITFIELD_RO')
