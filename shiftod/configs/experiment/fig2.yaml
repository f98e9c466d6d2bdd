title: "Fig. 2: random swap on A1 with 8% outliers, after each mean shift"
layout: none
figures: [fig2]
