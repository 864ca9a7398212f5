<?xml version='1.0'?>
<stream>
<message type="info">Loading repository data...</message>
<message type="info">Reading installed packages...</message>

<search-result version="0.0">
<solvable-list>
<solvable status="installed" name="base" kind="package" edition="1-1" arch="noarch" repository="(System Packages)"/>
<solvable status="other-version" name="hk-app" kind="package" edition="3:2-1" arch="noarch" repository="r"/>
<solvable status="installed" name="hk-app" kind="package" edition="1-1" arch="noarch" repository="r"/>
</solvable-list>
</search-result>
</stream>
