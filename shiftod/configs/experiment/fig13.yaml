defaults: [table7, _self_]
title: "Fig. 13: the iterations that each percentage of outliers needs, on S1"
layout: none
figures: [fig13]
