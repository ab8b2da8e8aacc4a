<?xml version="1.0" encoding="UTF-8"?>
<!-- Labels, tooltips and menu items are added by xl_tsvd/excel/addin/ribbon.py. A tag is "action:argument". -->
<customUI xmlns="http://schemas.microsoft.com/office/2006/01/customui">
  <ribbon>
    <tabs>
      <tab id="tsvdTab" label="TSVD">
        <group id="tsvdAnalyse">
          <button id="tsvdPage" tag="page:" imageMso="WhatIfAnalysisMenu" size="large" onAction="TsvdRunAction"/>
          <button id="tsvdRun" tag="run:" imageMso="MacroPlay" size="large" onAction="TsvdRunAction"/>
          <menu id="tsvdMethods" imageMso="ChartTypeXYScatterInsertGallery" size="large"/>
          <button id="tsvdParameters" tag="parameters:" imageMso="PropertySheet" size="large" onAction="TsvdRunAction"/>
          <button id="tsvdReport" tag="report:" imageMso="FilePrintPreview" size="large" onAction="TsvdRunAction"/>
          <button id="tsvdExport" tag="export:" imageMso="FileSaveAs" size="large" onAction="TsvdRunAction"/>
        </group>
        <group id="tsvdAdvanced">
          <button id="tsvdProject" tag="project:" imageMso="CalculateNow" size="large" onAction="TsvdRunAction"/>
          <button id="tsvdCompare" tag="compare:" imageMso="ChartTypeColumnInsertGallery" size="large" onAction="TsvdRunAction"/>
          <button id="tsvdRecommend" tag="recommend:" imageMso="ConditionalFormattingTopNItems" size="large" onAction="TsvdRunAction"/>
        </group>
        <group id="tsvdStart">
          <menu id="tsvdSamples" imageMso="TableInsertExcel" size="large"/>
          <button id="tsvdHelp" tag="help:" imageMso="FunctionsLogicalInsertGallery" size="large" onAction="TsvdRunAction"/>
          <button id="tsvdSelfTest" tag="selftest:" imageMso="ErrorChecking" size="large" onAction="TsvdRunAction"/>
        </group>
      </tab>
    </tabs>
  </ribbon>
</customUI>
