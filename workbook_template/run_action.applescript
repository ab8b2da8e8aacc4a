-- Excel's sandbox lets a macro start a process only through a script in this directory.
-- Strings are written as code points, so that they do not depend on this file's encoding.

on runAction(actionTag)
	set python to quoted form of (${python})
	set logFile to "\"$$HOME/Library/Logs/xl-tsvd.log\""
	set actionCommand to python & " -P -m ${server_module} run_action " & quoted form of actionTag & " ${lang}"
	set restoreCommand to python & " -P -m ${server_module} restore"
	set alertCommand to "osascript -e 'on run argv' -e 'display alert (item 1 of argv)' -e 'end run' " & quoted form of (${no_response})
	do shell script "ls " & python
	do shell script "(" & actionCommand & " || (" & restoreCommand & "; " & alertCommand & ")" & ") > " & logFile & " 2>&1 &"
	return ""
end runAction
