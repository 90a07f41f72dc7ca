\set a -9223372036854775808 / -1 % 2 + 9223372036854775807 * 1e308
\set a ~1 << 63 >> -1 | 2 # 3 & 4
\set b 1 < 2 and not 1 >= 2.5 or null is not true or 1 != 2 isnull notnull
\set c case when :a <= 0 then least(1, .5) when false then greatest(1, 2) else abs(-1) end
\set d int(pow(2, 63)) + double(mod(7, 2)) + sqrt(ln(exp(pi())))
\set e random(1, 9223372036854775807) + random_exponential(-5, 5, 1e-300)
\set f random_gaussian(1, 10, 2) - random_zipfian(1, 4611686018427387904, 1.001)
\set g hash(1) # hash_fnv1a(-1, 2) # hash_murmur2(3) # permute(-1, 9223372036854775807, 5)
\set h debug(1.5) + \
  2
