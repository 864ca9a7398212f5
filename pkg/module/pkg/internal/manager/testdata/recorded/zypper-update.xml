<?xml version='1.0'?>
<stream>
<message type="info">Loading repository data...</message>
<message type="info">Reading installed packages...</message>
<install-summary download-size="12823" space-usage-diff="0" packages-to-change="3">
<to-upgrade>
<solvable type="package" name="hk-app" edition="3:2-1" arch="noarch" edition-old="1-1" arch-old="noarch" summary="test">
<description>test</description></solvable>
</to-upgrade>
<to-install>
<solvable type="package" name="hk-kernel-with-a-name-that-is-longer-than-any-column-of-a-table-should-be" edition="6-1" arch="noarch" summary="test">
<description>test</description></solvable>
</to-install>
<to-remove>
<solvable type="package" name="base" edition="1-1" arch="noarch" summary="test">
<description>test</description></solvable>
</to-remove>
</install-summary>
<prompt id="0">
<text>Continue?</text>
<option default="1" value="y" desc="Yes, accept the summary and proceed with installation/removal of packages."/>
<option value="n" desc="No, cancel the operation."/>
<option value="v" desc="Toggle display of package versions."/>
<option value="a" desc="Toggle display of package architectures."/>
<option value="r" desc="Toggle display of repositories from which the packages will be installed."/>
<option value="m" desc="Toggle display of package vendor names."/>
<option value="d" desc="Toggle between showing all details and as few details as possible."/>
<option value="g" desc="View the summary in pager."/>
</prompt>
<progress id="fileconflict-check" name="Checking for file conflicts:"/>
<progress id="fileconflict-check" name="Checking for file conflicts:" value="0"/>
<progress id="fileconflict-check" name="Checking for file conflicts:" value="33"/>
<progress id="fileconflict-check" name="Checking for file conflicts: (1 skipped)" value="33"/>
<progress id="fileconflict-check" name="Checking for file conflicts: (1 skipped)" value="66"/>
<progress id="fileconflict-check" name="Checking for file conflicts: (2 skipped)" value="66"/>
<progress id="fileconflict-check" name="Checking for file conflicts: (2 skipped)" value="100"/>
<progress id="fileconflict-check" name="Checking for file conflicts: (2 skipped)" done="1"/>
<fileconflict-summary><message type="warning">2 packages had to be excluded from file conflicts check because they are not yet downloaded.</message>
<message type="info">    Note: Checking for file conflicts requires not installed packages to be downloaded in advance in
    order to access their file lists. See option &apos;--download-in-advance / --dry-run --download-only&apos;
    in the zypper manual page for details.</message>
</fileconflict-summary></stream>
