; The installer's text, in English and Chinese.

!macro DefineMessage NAME ENGLISH CHINESE
  LangString ${NAME} ${LANG_ENGLISH} "${ENGLISH}"
  LangString ${NAME} ${LANG_SIMPCHINESE} "${CHINESE}"
!macroend

!insertmacro DefineMessage LANGUAGE_CODE "en" "zh"
!insertmacro DefineMessage WELCOME \
  "This installs xl-tsvd ${VERSION} for your account, and adds the TSVD tab to Excel if you have Excel.$\n$\nIt needs no internet connection and no administrator, and changes no other Python.$\n$\n$_CLICK" \
  "将为你的账户安装 xl-tsvd ${VERSION}。如果电脑上有 Excel，还会添加 TSVD 选项卡。$\n$\n无需联网，无需管理员权限，也不会改动其他 Python。$\n$\n$_CLICK"
!insertmacro DefineMessage FINISHED \
  "Open xl-tsvd from the Start menu, or right-click a workbook or csv file and choose Open with > xl-tsvd.$\n$\nIf you have Excel, the TSVD tab appears when it next starts." \
  "可从“开始”菜单打开 xl-tsvd，或右键单击工作簿或 csv 文件，选择“打开方式”> xl-tsvd。$\n$\n如果电脑上有 Excel，下次启动时会出现 TSVD 选项卡。"
!insertmacro DefineMessage OPEN_PAGE "Open xl-tsvd in the browser" "在浏览器中打开 xl-tsvd"
!insertmacro DefineMessage EXTRACTING "Copying files..." "正在复制文件……"
!insertmacro DefineMessage VERIFYING "Running a test analysis..." "正在运行测试分析……"
!insertmacro DefineMessage CLOSE_EXCEL \
  "Excel is using xl-tsvd. Save your work, close every Excel window, and try again." \
  "Excel 正在使用 xl-tsvd。请保存工作，关闭所有 Excel 窗口，然后重试。"
!insertmacro DefineMessage STOP_PAGE \
  "xl-tsvd is still running. Save any results that you need from its browser page, then press OK to stop it." \
  "xl-tsvd 仍在运行。请先在浏览器页面中保存需要的结果，然后单击“确定”将其停止。"
!insertmacro DefineMessage FILES_IN_USE \
  "Another program is using the files in $INSTDIR. Close it and try again." \
  "其他程序正在使用 $INSTDIR 中的文件。请将其关闭后重试。"
!insertmacro DefineMessage FAILED \
  "The installation failed. Any earlier version is unchanged." \
  "安装失败。原有版本（如有）保持不变。"
!insertmacro DefineMessage RESTORE_FAILED \
  "The installation failed. Restart Windows and run the installer again. The earlier version has been moved to" \
  "安装失败。请重启 Windows 后再次运行安装程序。原有版本已移至"
!insertmacro DefineMessage OLD_WINDOWS "xl-tsvd needs Windows 10 or later." "xl-tsvd 需要 Windows 10 或更高版本。"
!insertmacro DefineMessage SETUP_RUNNING "The installer is already running." "安装程序已在运行。"
!insertmacro DefineMessage CONFIRM_UNINSTALL \
  "This removes xl-tsvd and its Excel add-in. Your workbooks and results are kept." \
  "将移除 xl-tsvd 及其 Excel 加载项。你的工作簿和结果会保留。"
