-- -12.5e3
SELECT 1 AS n \gset p_
\if :text
\sleep :text us
\elif :p_n <> 1
\sleep 10ms
\else
SELECT 2 AS n; \aset
\endif
\startpipeline
SELECT 1-:text \; SELECT a[1:n], ARRAY[:text]::text, b\:c;
\syncpipeline
\endpipeline
