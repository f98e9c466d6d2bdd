# Both papers, whole.
members: [table3, table4, table5, table6, table7, table8, table9, table10, table11, ecoli,
  fig2, fig3, fig5, fig6, fig7, fig8, fig9, fig10, fig11, fig12, fig13, fig14]
