title: "Fig. 5: ORC against mean shift on A1 with 8% outliers"
layout: none
figures: [fig5]
