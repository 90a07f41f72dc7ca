-- Made last of all, so a load that was cut short is never used again.
CREATE TABLE tpcc_loaded AS SELECT :scale AS scale;
