"""What the kernel stage hands to the measures: nine inner products of two kernels, K and L.

They come as a 3 × 3 table: (⟨K,K⟩, ⟨K,L⟩, ⟨L,L⟩) by centring (raw, double-centred, U-centred).
For an interval the table is made `by_row`: it goes on with each row's part in the U-centred ones.
"""

RAW, CENTRED, U_CENTRED = range(3)
BY_ROW = slice(3, None)
FEWEST_UNBIASED_ROWS = 4
