"""What the kernel stage hands to the measures: nine inner products of two kernels, K and L.

They come as a 3 × 3 table: (⟨K,K⟩, ⟨K,L⟩, ⟨L,L⟩) by centring (raw, double-centred, U-centred).
"""

RAW, CENTRED, U_CENTRED = range(3)
FEWEST_UNBIASED_ROWS = 4
