-- Adds elements. Reply: for each, 1 if it seemed to be there already, else 0.
return were_set('BITFIELD')
