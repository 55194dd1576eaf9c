"""The networks. Figure 1 of the paper is `spovt.SPoVT`; `model.Model` holds all three."""
